"""What the labels choose or fit: scalings, sets and linear models. Each is scored on objects that took no part."""
