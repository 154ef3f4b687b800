from pathlib import Path

from decoybench.sdk import serve
from reference.wary import WaryModel

HERE = Path(__file__).parent

if __name__ == "__main__":
    serve(WaryModel(HERE / "../rationale_roberta/weights", HERE / "../baseline_roberta/weights"))
