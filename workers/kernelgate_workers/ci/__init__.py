"""The CI systems that `run ci` starts jobs on."""
