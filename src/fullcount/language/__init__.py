"""What is known of each human language: one folder a language, named by its code."""
