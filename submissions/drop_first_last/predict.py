from pathlib import Path

from decoybench.sdk import serve
from reference.model import ShortcutModel
from reference.shortcuts import first_and_last

HERE = Path(__file__).parent

if __name__ == "__main__":
    serve(ShortcutModel(first_and_last, HERE / "../baseline_roberta/weights"))
