FROM decoybench-base
