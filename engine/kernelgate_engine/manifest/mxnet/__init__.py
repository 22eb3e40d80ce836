"""The MXNet dialect: operators, their aliases and compute functions, and subgraph passes."""
