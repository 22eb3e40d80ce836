"""One file for each rule. A module here that defines `rule` is found by itself."""
