"""The script that `logitkit fit` replaces. Arguments: DATA MODEL; the target is `label`."""

import sys

import joblib
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

frame = pd.read_csv(sys.argv[1])
labels = frame.pop("label")
if "text" in frame:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    prepare = make_column_transformer((words, "text"))
else:
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    prepare = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
tune = LogisticRegressionCV(
    l1_ratios=(0,), scoring="neg_log_loss", n_jobs=-1, use_legacy_attributes=False
)
joblib.dump(make_pipeline(prepare, tune).fit(frame, labels), sys.argv[2])
