"""What a method is to the rest of the suite: its card, its parameters, its registration."""
