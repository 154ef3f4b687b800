from pathlib import Path

from decoybench.sdk import serve
from reference.model import ShortcutModel
from reference.shortcuts import most_like_query

HERE = Path(__file__).parent

if __name__ == "__main__":
    serve(ShortcutModel(most_like_query, HERE / "../baseline_roberta/weights"))
