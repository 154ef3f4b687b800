FROM decoybench-torch
