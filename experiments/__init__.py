"""The command-line programs. Each imports TensorFlow only after it has read its flags."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
