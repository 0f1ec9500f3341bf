"""Steps a second of keras-rl's CartPole program, on our agent and on stock keras-rl2.

One game and one update per step. Each run has a process of its own, and the two take turns.
"""

import argparse
import statistics
import subprocess
import sys
import time

import gymnasium

LIBRARIES = ("keras-rl2", "sc2agent")
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}


def measure(library: str, nb_steps: int, clock_name: str) -> tuple[float, float]:
    """Steps a second over a whole `fit`, compiling included, and after its first tenth."""
    env = gymnasium.make("CartPole-v1")
    if library == "sc2agent":
        import keras

        from sc2agent import BoltzmannQPolicy, DQNAgent, SequentialMemory
    else:
        from sc2agent import keras_rl2

        keras_rl2.enable()
        from rl.agents import DQNAgent
        from rl.memory import SequentialMemory
        from rl.policy import BoltzmannQPolicy
        from tensorflow import keras

        env = keras_rl2.KerasRLEnv(env)

    clock, times, step = CLOCKS[clock_name], [], env.step

    def timed_step(action: int) -> object:
        times.append(clock())
        return step(action)

    env.step = timed_step
    hidden = [keras.layers.Dense(16, activation="relu") for _ in range(3)]
    layers = [keras.Input((1, 4)), keras.layers.Flatten(), *hidden, keras.layers.Dense(2)]
    agent = DQNAgent(
        model=keras.Sequential(layers),
        nb_actions=2,
        memory=SequentialMemory(limit=50_000, window_length=1),
        policy=BoltzmannQPolicy(),
        nb_steps_warmup=10,
        target_model_update=0.01,
    )
    agent.compile(keras.optimizers.Adam(learning_rate=1e-3), metrics=["mae"])
    began = clock()
    agent.fit(env, nb_steps=nb_steps, verbose=0)
    ended, skipped = clock(), nb_steps // 10
    return nb_steps / (ended - began), (nb_steps - skipped) / (ended - times[skipped])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nb_steps", type=int, default=20_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine")
    parser.add_argument("--library", choices=LIBRARIES, help="time only this one, once")
    options = parser.parse_args()
    if options.library:
        print(*measure(options.library, options.nb_steps, options.clock))
        return

    speeds: dict[str, list[list[float]]] = {library: [] for library in LIBRARIES}
    for _ in range(options.runs):
        for library in LIBRARIES:
            command = [sys.executable, __file__, *sys.argv[1:], f"--library={library}"]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                sys.exit(result.stderr)
            speeds[library].append([float(word) for word in result.stdout.split()[-2:]])
    stock, ours = (
        [statistics.median(column) for column in zip(*speeds[library], strict=True)]
        for library in LIBRARIES
    )
    print(f"{options.nb_steps:,} steps, median of {options.runs} runs, {options.clock} time\n")
    print("| Steps a second | Whole `fit` | After the first tenth |\n|---|---|---|")
    print(f"| Stock keras-rl2 | {stock[0]:,.0f} | {stock[1]:,.0f} |")
    print(f"| sc2agent | {ours[0]:,.0f} | {ours[1]:,.0f} |")
    print(f"| Ratio | {ours[0] / stock[0]:.1f}x | {ours[1] / stock[1]:.1f}x |")


if __name__ == "__main__":
    main()
