"""Put a feature behind HTTP, Wyoming and a page. It needs the `serve` extra."""
