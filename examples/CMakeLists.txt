# One directory for each example; each builds to examples/NAME.
