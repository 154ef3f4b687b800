from pathlib import Path

from decoybench.sdk import serve
from reference.model import ReferenceModel

HERE = Path(__file__).parent

if __name__ == "__main__":
    serve(ReferenceModel(HERE / "weights"))
