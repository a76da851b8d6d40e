"""Sums the products of features of which each row has only one in a block.

The indicators of a category are such a block, so a row costs the same however many
levels there are. Rows collide in the sums, so this is quick only when compiled.
"""

from leastwise.solve.double_double import multiply
from leastwise.solve.features import (
    BLOCK,
    HIGH,
    LOW,
    count_features,
    double_double_workspace,
    fill_double_double,
)
from leastwise.solve.gram import deposit
from leastwise.solve.jit import Array, Columns, Integers, MachineKernel


@MachineKernel
def add_sparse_products(
    columns: Columns,
    degrees: Integers,
    scaling: Array,
    shared: Integers,
    owners: Integers,
    scales: Array,
    gram: Array,
) -> None:
    """Add every product that involves a block to `gram`, in double-double precision.

    The first variables give the features `shared`, which all rows have. Each later one
    holds a block's values, and `owners` says whose each is: a feature, or -1.
    """
    (blocks, length), first = owners.shape, len(shared)
    z = double_double_workspace(count_features(degrees), BLOCK)
    for start in range(0, length, BLOCK):
        count = min(BLOCK, length - start)
        fill_double_double(columns, start, count, degrees, scaling, z)
        for block in range(blocks):
            own = first + block
            for i in range(count):
                a = owners[block, start + i]
                if a < 0:
                    continue
                high, low = z[HIGH, own, i] * scales[a], z[LOW, own, i] * scales[a]
                for k in range(own + 1):
                    b = shared[k] if k < first else owners[k - first, start + i]
                    if b >= 0:
                        v, v_low = z[HIGH, k, i] * scales[b], z[LOW, k, i] * scales[b]
                        product, error = multiply(high, low, v, v_low)
                        deposit(gram, min(a, b), max(a, b), product, error)
