"""The script that `logitkit predict` replaces. Arguments: MODEL DATA OUTPUT."""

import sys

import joblib
import pandas as pd

model = joblib.load(sys.argv[1])
probabilities = model.predict_proba(pd.read_csv(sys.argv[2]))
output = pd.DataFrame(probabilities, columns=[f"p_{label}" for label in model.classes_])
output.insert(0, "prediction", model.classes_[probabilities.argmax(axis=1)])
output.to_csv(sys.argv[3], index=False)
