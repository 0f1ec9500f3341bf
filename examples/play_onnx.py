"""Plays an exported agent with ONNX Runtime and NumPy. Nothing here loads Keras or TensorFlow.

sc2agent export --env=MoveToBeacon --agent=pretrained --out=beacon.onnx
python examples/play_onnx.py beacon.onnx
"""

import argparse
import json
import os
import pkgutil
import sys

import gymnasium
import numpy as np

import arcade_envs  # noqa: F401  These two only register our games.
import sc2agent  # noqa: F401

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or loading ONNX Runtime reports to its maker.
import onnxruntime


class OnnxAgent:
    """One game's player. The file says which of the inputs it takes."""

    def __init__(self, path, seed=0):
        self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        stored = self.session.get_modelmeta().custom_metadata_map
        self.about = {key: json.loads(value) for key, value in stored.items()}
        self.inputs = {each.name: each for each in self.session.get_inputs()}
        self.rng = np.random.default_rng(seed)
        self.reset()

    def reset(self):
        self.memory = np.zeros(self.inputs["memory"].shape[1:]) if "memory" in self.inputs else None

    def act(self, observation, info):
        given = {"action_mask": info.get("action_mask"), "memory": self.memory}
        if isinstance(observation, dict):
            given |= {f"observation_{key}": part for key, part in observation.items()}
        else:
            given["observation"] = observation
        if "random" in self.inputs:
            given["random"] = self.rng.random(self.inputs["random"].shape[1:])
        feeds = {
            name: np.array([given[name]], dtype_of(each)) for name, each in self.inputs.items()
        }
        names = [each.name for each in self.session.get_outputs()]
        outputs = {n: rows[0] for n, rows in zip(names, self.session.run(None, feeds), strict=True)}
        self.memory = outputs.get("next_memory")
        return outputs["action"]


def dtype_of(model_input):
    return model_input.type.removeprefix("tensor(").removesuffix(")").replace("float", "float32")


def play_episode(agent, env, seed):
    observation, info = env.reset(seed=seed)
    agent.reset()
    total = 0.0
    for _ in range(agent.about["nb_max_episode_steps"] or 10**9):
        action = agent.act(observation, info)
        for repeat in range(agent.about["action_repetition"]):
            if repeat and "action_mask" in info and not info["action_mask"][action]:
                break
            observation, reward, terminated, truncated, info = env.step(action)
            total += reward
            if terminated or truncated:
                return info.get("score", total)
    return info.get("score", total)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("--nb_episodes", type=int, default=10)
    parser.add_argument("--env", help="your own game, as module:Class")
    arguments = parser.parse_args()

    agent = OnnxAgent(arguments.file)
    about = agent.about
    # A name such as module:Game would import code, and the file may be a stranger's.
    if about["wrappers"] or about["processor"]:
        parser.error(f"Make {about['env']} here yourself. {' '.join(about['caller_must'])}")
    if arguments.env:
        sys.path.insert(0, "")
        env = pkgutil.resolve_name(arguments.env)(**about["env_options"])
    elif about["env"] in gymnasium.registry:
        env = gymnasium.make(about["env"], **about["env_options"])
    else:
        parser.error(f"If you trust that code, add --env={about['env']}.")
    scores = [play_episode(agent, env, seed) for seed in range(arguments.nb_episodes)]
    env.close()
    where = " (simulator)" if about["engine"].startswith("sim") else ""
    print(f"{about['env']}{where}: mean score {np.mean(scores):,.2f} over {len(scores)} episodes")
