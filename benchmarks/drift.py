"""How far predictions move with the precision and the batch size: the basis of `verify`'s tolerance.

Usage: PYTHONPATH=submissions python benchmarks/drift.py SUBMISSION
"""

import sys
from functools import partial
from pathlib import Path

from decoybench import paths
from decoybench.harness.in_process import run_model
from decoybench.harness.models import fetch_model
from decoybench.harness.submission import load_submission
from decoybench.verification.agreement import TOLERANCE, compare
from decoybench.verification.rerun import draw_part
from decoybench.verification.rescore import load_row
from reference.model import ReferenceModel

VARIANTS = {"fp32, batch 32": (False, 32), "bf16, batch 1": (True, 1)}
EACH_SPLIT = {"multirc": 100, "fever": 100, "squad": 20}


def main(name: str) -> None:
    submission, row = load_submission(name), load_row(paths.RESULTS / "dev" / name)
    fetched = map(partial(fetch_model, notify=print), submission.models)
    checkpoints = {model.name: model.folder / "snapshots" / model.commit for model in fetched}
    folders = sorted({Path(submission.files[file]).parent for file in submission.weights})
    splits = [draw_part([split], EACH_SPLIT[split.task], seed=0)[0] for split in row.splits]
    print(f"{name}, against its published dev row: {row.result.run['device']}")
    for title, (bf16, batch_size) in VARIANTS.items():
        model = ReferenceModel(*folders, model_path=checkpoints.__getitem__, bf16=bf16)
        model.batch_size = batch_size
        again = run_model(model, splits, lambda done, total: None).predictions
        for agreement in compare(splits, row.predictions, again, TOLERANCE):
            pairs = [
                (row.predictions[key][example], prediction)
                for key, predictions in again.items()
                for example, prediction in predictions.items()
                if key[0] == agreement.task
            ]
            moves = [abs((a.confidence or 0) - (b.confidence or 0)) for a, b in pairs if a.answer == b.answer]
            print(
                f"{title}, {agreement.task}: {len(agreement.differences)} of {agreement.compared} differ, "
                f"{len(pairs) - len(moves)} in the answer; confidence moves by up to {max(moves):.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1])
