# Figures 13, 14 and 23: depth against width on the very smooth function.
load("ersatz:paper/common.star", "ratios")

ratios("fig13", funcs.exp_cos)
