from statistics import mean

from corrobit.cli import print_table
from simulations.examples.wine import accuracies

rows = []
for examples in (9, 30, 89):
    splits = [accuracies(seed, examples) for seed in range(50)]
    rows.append([examples, *(f"{mean(it[name] for it in splits):.1%}" for name in splits[0])])
print("Held-out wines that were classified rightly, as the mean of 50 random splits")
print_table(["examples", *splits[0]], rows)
