"""The gradient steps that a perceptron needs on centred and on shifted data."""
