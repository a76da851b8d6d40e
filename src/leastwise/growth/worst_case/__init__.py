"""Looking for the family of inputs on which a function grows fastest."""
