"""Each eye's lids and iris."""
