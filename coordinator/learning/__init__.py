"""Improving a federation without anyone's data: from fragments, stored bits and tickets."""
