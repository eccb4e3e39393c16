"""Time Spark MLlib's fit in local mode on two cores, from rows that it has cached.

Usage: scale_spark.py FOLDER C [ITERATIONS ...].
Prints a JSON line for each fit, and goes on to the next if it is sent a line.
"""

import json
import os
import sys
import tempfile
import time

from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession

folder, C, *efforts = sys.argv[1:]
os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
with tempfile.TemporaryDirectory() as scratch:
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "8g",
        "spark.local.dir": scratch,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    table = spark.read.parquet(f"file://{folder}/rows.parquet")
    assembler = VectorAssembler(inputCols=table.columns[:-1], outputCol="features")
    rows = assembler.transform(table).select("features", "label").repartition(2).cache()
    # Spark's loss is a mean, and without `standardization` its penalty is on the raw slopes.
    options = {"regParam": 1 / (float(C) * rows.count()), "standardization": False, "tol": 0}
    LogisticRegression(maxIter=5, **options).fit(rows)  # Warms up the JVM.
    for effort in map(int, efforts):
        start = time.perf_counter()
        model = LogisticRegression(maxIter=effort, **options).fit(rows)
        seconds = time.perf_counter() - start
        print(
            json.dumps([seconds, model.coefficients.toArray().tolist(), model.intercept]),
            flush=True,
        )
        if not sys.stdin.readline():
            break
    spark.stop()
