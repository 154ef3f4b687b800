"""Which NVIDIA GPUs this machine has."""

import subprocess


def host_gpus() -> list[str]:
    """Their names, by the driver's own tool; none where it is missing or fails."""
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    return [line.strip() for line in listing.splitlines() if line.strip()]
