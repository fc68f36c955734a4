"""The parts of `bankside demo`."""
