"""The panel's page. It needs no build step, and loads nothing from elsewhere."""

FILES = (
    *("panel.css", "panel.js", "words.js", "server.js", "talk.js", "rules.js"),
    *("microphone.js", "capture.js"),
)
