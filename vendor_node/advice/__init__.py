"""What to do next about a fault, from the vendor's own past cases. None of it leaves the vendor.

    history -> words -> similar, habits -> consensus -> adviser    the default
    history -> language                                            the paper's fine-tuned model

`recording` adds to a history, `scores` and `evaluation` compare the methods, and `worker` answers a
running node from a process of its own.
"""
