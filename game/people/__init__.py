"""A person in the session: tracked head and hands, the orders they give, and robots that heed them."""
