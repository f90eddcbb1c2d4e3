"""Watch speech against plain-language rules: windows, routing, verification and the alert gate."""
