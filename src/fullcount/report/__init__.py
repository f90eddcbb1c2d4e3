"""Views of a saved run. Text from users and models stays text in each of them."""
