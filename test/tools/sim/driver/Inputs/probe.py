"""Prints what the driver on the loader's path says, and runs two kernels if it can."""

import ctypes
import json
from ctypes import byref, c_int, c_size_t, c_void_p
from pathlib import Path

cuda = ctypes.CDLL("libcuda.so.1")


def ask(function, kind, *arguments):
    value = kind()
    assert function(byref(value), *arguments) == 0
    return value


def launch(module, name, *values):
    function = ask(cuda.cuModuleGetFunction, c_void_p, module, name)
    parameters = (c_void_p * len(values))(*map(ctypes.addressof, values))
    cuda.cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, None, parameters, None)


def probe():
    report = {"driver": ask(cuda.cuDriverGetVersion, c_int).value, "init": cuda.cuInit(0)}
    if report["init"] != 0:
        return report
    report["cards"] = ask(cuda.cuDeviceGetCount, c_int).value
    for name, number in (("major", 75), ("minor", 76), ("shared", 97)):
        report[name] = ask(cuda.cuDeviceGetAttribute, c_int, number, 0).value
    report["memory"] = ask(cuda.cuDeviceTotalMem_v2, c_size_t, 0).value
    cuda.cuCtxSetCurrent(ask(cuda.cuDevicePrimaryCtxRetain, c_void_p, 0))
    for major in (12, 13):
        library = ctypes.CDLL(f"libcublasLt.so.{major}")
        report[f"cublas{major}"] = library.cublasLtCreate(byref(c_void_p()))

    module = c_void_p()
    ptx = Path(__file__).with_name("kernels.ptx").read_bytes()
    report["load"] = cuda.cuModuleLoadData(byref(module), ptx)
    if report["load"] == 0:
        memory = ask(cuda.cuMemAlloc_v2, c_void_p, c_size_t(256))
        cuda.cuMemsetD8Async(memory, 0, c_size_t(256), None)
        for _ in range(2):
            launch(module, b"add", memory, memory, c_int(1))
        cuda.cuCtxSynchronize()
        launch(module, b"wasteful", memory)
    return report


print(json.dumps(probe()))
