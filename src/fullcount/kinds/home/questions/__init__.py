"""Questions about the house: how they are read, which things they are about, and the answer."""
