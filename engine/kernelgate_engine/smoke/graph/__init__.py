"""Graph smoke checks: does the optimiser keep a graph's meaning?"""
