"""The forecasters that ours is compared with. Each sees the evidence as of one origin and nothing else."""
