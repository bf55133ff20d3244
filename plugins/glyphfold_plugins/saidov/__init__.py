"""What the methods of Saidov (2017) share: feature weights, many classes, and readable formulas."""
