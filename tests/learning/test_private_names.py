"""The private names that we use of TensorFlow and Keras. They are why both have an upper bound."""

import keras
import tensorflow as tf


def test_tensorflow_still_has_them():
    from tensorflow.python.eager import context, executor
    from tensorflow.python.framework.ops import EagerTensor
    from tensorflow.python.util._pywrap_util_port import IsMklEnabled

    graph = tf.function(lambda x: 2 * x, autograph=False).get_concrete_function(tf.TensorSpec(()))
    three = EagerTensor(3.0, "/job:localhost/replica:0/task:0/device:CPU:0")
    assert graph.inference_fn.call_flat(three)[0] == 6
    assert executor.new_executor(enable_async=True).is_async()
    assert not context.context().executor.is_async()
    assert IsMklEnabled() in (True, False)


def test_a_keras_variable_still_keeps_its_value_there():
    assert float(keras.Variable(3.0)._value) == 3
