"""What the HTML reports of all kinds share: the frame of the page, its parts and its style."""
