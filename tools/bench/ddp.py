"""Train a reference model with PyTorch's DDP on Gloo, on the ranks that train.py only emulates."""

import argparse
import json

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from data import open_data
from train import make_optimizer, parse_args, prepare


def run_rank(rank: int, args: argparse.Namespace) -> None:
    torch.set_num_threads(args.threads)
    meeting = (args.out / "rendezvous").resolve().as_uri()
    dist.init_process_group("gloo", init_method=meeting, rank=rank, world_size=args.emulate_dp)
    model, recipe = prepare(args)
    data = open_data(args.data, model.config, recipe.seed + rank)
    trained = [p for p in model.parameters() if p.requires_grad]
    optimizer = make_optimizer(trained, recipe)
    replica = DistributedDataParallel(model.train(), gradient_as_bucket_view=True)
    objective = torch.compile(replica) if args.torch_compile else replica
    for step in range(args.max_steps):
        batch = data.batch(step)
        loss = objective(batch.inputs, batch.targets)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, recipe.grad_clip)
        optimizer.step()
        optimizer.zero_grad()
        if rank == 0:
            with (args.out / "metrics.jsonl").open("a") as metrics:
                print(json.dumps({"step": step + 1, "loss": loss.item()}), file=metrics)


if __name__ == "__main__":
    arguments = parse_args()
    arguments.out.mkdir(parents=True)
    torch.multiprocessing.spawn(run_rank, (arguments,), nprocs=arguments.emulate_dp)
