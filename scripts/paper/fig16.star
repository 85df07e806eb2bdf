# Figures 16, 17 and 24: depth against width on the less smooth function.
load("ersatz:paper/common.star", "ratios")

ratios("fig16", funcs.rational)
