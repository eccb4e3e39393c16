"""Seeded data with the features that make real data hard for a solver."""

import numpy as np
from scipy import sparse
from scipy.special import ndtr


def correlated(rows: int, columns: int, classes: int = 2):
    """Unit-variance columns whose correlation matrix has eigenvalues falling as rank ** -1.2."""
    random = np.random.default_rng([rows, columns, classes])
    rotation, _ = np.linalg.qr(random.standard_normal((columns, columns)))
    mixing = np.arange(1, columns + 1)[:, None] ** -0.6 * rotation
    mixing /= np.linalg.norm(mixing, axis=0)
    X = random.standard_normal((rows, columns)) @ mixing
    return X, noisy_labels(X, classes, random)


def few_relevant(rows: int, columns: int, relevant: int = 30):
    """As in gene expression: 20 factors make a third of the variance, and few columns count."""
    random = np.random.default_rng([rows, columns])
    shared = random.standard_normal((rows, 20)) @ random.standard_normal((20, columns))
    X = np.sqrt(2 / 3) * random.standard_normal((rows, columns)) + shared / np.sqrt(60)
    return X, noisy_labels(X[:, random.choice(columns, relevant, replace=False)], 2, random, 3.0)


def unscaled(rows: int, columns: int):
    """Correlated columns in raw units: spreads from 0.001 to 10,000, means up to 100 spreads."""
    X, y = correlated(rows, columns)
    random = np.random.default_rng(1)
    X += random.choice([-1, 1, 1, 1], columns) * 10 ** random.uniform(-1, 2, columns)
    X *= 10 ** random.uniform(-3, 4, columns)
    return X, y


def heavy_tailed(rows: int, columns: int):
    """Log-normal amounts in raw units, whose largest are thousands of times the typical."""
    X, y = correlated(rows, columns)
    return np.exp(2 * X) * 10 ** np.random.default_rng(2).uniform(0, 3, columns), y


def one_hot(rows: int, variables: int):
    """Categories of 2 to 3,000 levels, with Zipf frequencies, some of which go together."""
    random = np.random.default_rng([rows, variables])
    sizes = np.geomspace(2, 3_000, variables).astype(int)
    shares = ndtr(correlated(rows, variables)[0])
    levels = ((sizes + 1) ** shares).astype(int) - 1 + np.cumsum(sizes) - sizes
    starts = variables * np.arange(rows + 1)
    X = sparse.csr_matrix((np.ones(levels.size), levels.ravel(), starts), (rows, sizes.sum()))
    return X, noisy_labels(X, 2, random)


def rare(rows: int, columns: int, share: float):
    X, _ = correlated(rows, columns)
    random = np.random.default_rng(3)
    scores = X @ random.standard_normal(columns)
    scores = 1.5 * scores / scores.std() + random.logistic(size=rows)
    return X, scores > np.quantile(scores, 1 - share)


def nearly_separable(rows: int, columns: int):
    X, _ = correlated(rows, columns)
    random = np.random.default_rng(4)
    scores = X @ random.standard_normal(columns)
    return X, 200 * scores / scores.std() + random.logistic(size=rows) > 0


def word_counts(rows: int, columns: int, classes: int = 2):
    """Documents of about 120 words, whose labels depend on their TF-IDF weights."""
    random = np.random.default_rng([rows, columns, classes])
    lengths, words = zipf_documents(rows, columns, random)
    starts = np.append(0, np.cumsum(lengths)).astype(np.int32)
    counts = sparse.csr_matrix((np.ones(len(words)), words, starts), shape=(rows, columns))
    counts.sum_duplicates()
    return counts, noisy_labels(_weigh(counts), classes, random, spread=3.0)


def tfidf(rows: int, columns: int, classes: int = 2):
    counts, y = word_counts(rows, columns, classes)
    return _weigh(counts), y


def zipf_documents(documents: int, vocabulary: int, random: np.random.Generator, topics: int = 50):
    """Log-normal document lengths, and the numbers of all their words, end to end.

    Words follow Zipf's law. A third of them come from one of the document's two topics, each of
    which ranks the vocabulary in its own way, so that words occur together.
    """
    lengths = np.ceil(random.lognormal(np.log(95), 0.7, documents)).astype(np.int64)
    total = int(lengths.sum())
    # A log-uniform draw has a density proportional to 1 / (rank + 2).
    ranks = (2 * ((vocabulary + 2) / 2) ** random.random(total) - 2).astype(np.int32)
    orders = [random.permutation(vocabulary)]
    for _ in range(topics):
        promoted = np.log1p(np.arange(vocabulary)) + 2.5 * random.standard_normal(vocabulary)
        orders.append(orders[0][np.argsort(promoted)])
    first, second = (
        np.repeat(random.integers(1, topics + 1, documents, dtype=np.int8), lengths)
        for _ in range(2)
    )
    draw = random.integers(9, size=total, dtype=np.int8)
    topic = np.where(draw < 2, first, np.where(draw == 2, second, 0))
    return lengths, np.array(orders, dtype=np.int32)[topic, ranks]


def noisy_labels(X, classes: int, random: np.random.Generator, spread: float = 2.0):
    """Draws from a softmax model with unequal classes; 2% are then replaced at random."""
    scores = X @ random.standard_normal((X.shape[1], classes))
    scores -= scores.mean(axis=0)
    scores *= spread / np.std(scores[:, 1] - scores[:, 0])
    scores += np.linspace(0.4, -0.4, classes) + random.gumbel(size=scores.shape)
    labels = scores.argmax(axis=1)
    mislabelled = random.random(len(labels)) < 0.02
    labels[mislabelled] = random.integers(classes, size=mislabelled.sum())
    return labels


def _weigh(counts):
    from sklearn.feature_extraction.text import TfidfTransformer

    return TfidfTransformer().fit_transform(counts)
