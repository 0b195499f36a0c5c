import json

import pandas as pd
import tensorflow as tf


def read_csv(path):
    return pd.read_csv(path, dtype={"id": str, "label": str}, keep_default_na=False)


def read_json(path):
    return json.loads(path.read_text())


def serve(run, signature="serving_default", **inputs):
    model = tf.saved_model.load(run / "saved_model")
    function = model.signatures[signature]
    specs = function.structured_input_signature[1]
    (output,) = function(**{k: tf.constant(v, specs[k].dtype) for k, v in inputs.items()}).values()
    return output.numpy()
