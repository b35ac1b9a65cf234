"""Results, in forms that leave the product."""
