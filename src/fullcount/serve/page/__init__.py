"""The page at the server's root. It needs no build step, and loads nothing from elsewhere."""

FILES = ("base.css", "page.css", "dom.js", "page.js", "calls.js", "correct.js", "house.js")
