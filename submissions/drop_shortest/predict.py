from pathlib import Path

from decoybench.sdk import serve
from reference.model import ShortcutModel
from reference.shortcuts import shortest

HERE = Path(__file__).parent

if __name__ == "__main__":
    serve(ShortcutModel(shortest, HERE / "../baseline_roberta/weights"))
