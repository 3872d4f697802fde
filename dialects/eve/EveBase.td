#ifndef EVE_BASE_TD
#define EVE_BASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Eve_Dialect : Dialect {
  let name = "eve";
  let cppNamespace = "::eve";
  let summary = "Tensor programs on named axes";
  let description = [{
    A module of this dialect describes training on one device: *variables* that last, and *entries*
    that read and write them. A tensor's type is a set of named axes, so there is no transpose, and
    the order of axes in memory is left to the layout pass.

    Each op costs a derivative, an interpreter case and a lowering, so there are few. Norms, softmax
    and cross-entropy are library code; `sigmoid`, `softplus` and `logsumexp` are built in only
    because their composed derivatives overflow.

    Every real number is an `f32`; reduced precision is a `map` that rounds. An op with the unit
    attribute `eve.precise` is never rounded, and neither are the ops that passes derive from it.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

//===----------------------------------------------------------------------===//
// Axes and tensors
//===----------------------------------------------------------------------===//

def Eve_AxisAttr : AttrDef<Eve_Dialect, "Axis"> {
  let mnemonic = "axis";
  let summary = "A named axis";
  let description = [{
    Written `embd=384`. Two axes are the same if their names and sizes are. A name that is not an
    identifier is quoted, as in `"embd'"=384`.
  }];
  let parameters = (ins StringRefParameter<>:$name, "int64_t":$size);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Eve_AxesAttr : AttrDef<Eve_Dialect, "Axes"> {
  let mnemonic = "axes";
  let summary = "A list of distinct axes";
  let description = [{ Where order matters, the last axis varies fastest. }];
  let parameters = (ins ArrayRefParameter<"AxisAttr">:$value);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let returnType = "::llvm::ArrayRef<::eve::AxisAttr>";
  let convertFromStorage = "$_self.getValue()";
  let constBuilderCall = "::eve::AxesAttr::get($_builder.getContext(), $0)";
}

def Eve_Tensor : TypeDef<Eve_Dialect, "Tensor"> {
  let mnemonic = "tensor";
  let summary = "A tensor on a set of named axes";
  let description = [{
    Written `!eve.tensor<f32[batch=4, embd=384, pos=256]>`, with the axes sorted by name, or
    `!eve.tensor<f32>` for a scalar. Elements are `f32`, `i32` or `i1`; `i64` serves only to key
    random numbers.
  }];
  let parameters = (ins "::mlir::Type":$elementType, ArrayRefParameter<"AxisAttr">:$axes);
  let skipDefaultBuilders = 1;
  let builders = [
    TypeBuilderWithInferredContext<(ins "::mlir::Type":$elementType,
                                        "::llvm::ArrayRef<AxisAttr>":$axesInAnyOrder)>
  ];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

class Eve_TensorOf<string test, string what> : Type<
    And<[Eve_Tensor.predicate,
         CPred<"::llvm::cast<::eve::TensorType>($_self).getElementType()." # test>]>,
    what # " tensor", "::eve::TensorType">;
def Eve_FloatTensor : Eve_TensorOf<"isF32()", "f32">;
def Eve_IndexTensor : Eve_TensorOf<"isInteger(32)", "i32">;
def Eve_KeyTensor : Eve_TensorOf<"isInteger(64)", "i64">;

//===----------------------------------------------------------------------===//
// The mesh
//===----------------------------------------------------------------------===//

// The bits are those of runtime/program/Mesh.h.
def Eve_Group : I32BitEnumAttr<"Group", "the ranks that differ only along these axes of the mesh", [
    I32BitEnumAttrCaseNone<"None", "none">, I32BitEnumAttrCaseBit<"Dp", 0, "dp">,
    I32BitEnumAttrCaseBit<"Ep", 1, "ep">, I32BitEnumAttrCaseBit<"Tp", 2, "tp">]> {
  let cppNamespace = "::eve";
}

def Eve_SplitAttr : AttrDef<Eve_Dialect, "Split"> {
  let mnemonic = "split";
  let summary = "An axis of which each rank holds a part";
  let description = [{ Written `<vocab=257 as "vocab/tp"=129 over tp>`. }];
  let parameters = (ins "AxisAttr":$whole, "AxisAttr":$local, "Group":$group);
  let hasCustomAssemblyFormat = 1;
}

//===----------------------------------------------------------------------===//
// Enumerations
//===----------------------------------------------------------------------===//

class Eve_Enum<string name, string summary, list<list<string>> spellings>
    : I32EnumAttr<name, summary, !foreach(i, !range(spellings),
                                          I32EnumAttrCase<spellings[i][0], i, spellings[i][1]>)> {
  let cppNamespace = "::eve";
}

def Eve_Role : Eve_Enum<"Role", "what a variable is for", [
  ["Parameter", "parameter"], ["Gradient", "gradient"], ["State", "state"], ["Input", "input"],
  ["Option", "option"], ["Output", "output"], ["Cache", "cache"]]>;

def Eve_Function : Eve_Enum<"Function", "a function of single elements", [
  ["Copy", "copy"], ["StopGradient", "stop_gradient"], ["ToFloat", "to_float"], ["ToInt", "to_int"],
  ["Neg", "neg"], ["Abs", "abs"], ["Floor", "floor"], ["Exp", "exp"], ["Log", "log"],
  ["Sqrt", "sqrt"], ["Rsqrt", "rsqrt"], ["Sin", "sin"], ["Cos", "cos"], ["Tanh", "tanh"],
  ["Erf", "erf"], ["Sigmoid", "sigmoid"], ["Softplus", "softplus"],
  ["RoundBF16", "round_bf16"], ["RoundF16", "round_f16"],
  ["Add", "add"], ["Sub", "sub"], ["Mul", "mul"], ["Div", "div"], ["Pow", "pow"], ["Max", "max"],
  ["Min", "min"], ["Eq", "eq"], ["Ne", "ne"], ["Lt", "lt"], ["Le", "le"], ["Not", "not"],
  ["And", "and"], ["Or", "or"], ["Select", "select"]]>;

def Eve_Precision : Eve_Enum<"Precision", "what the operands of dots and attention are rounded to", [
  ["FP32", "fp32"], ["BF16", "bf16"], ["FP16", "fp16"]]>;

def Eve_Reduction : Eve_Enum<"Reduction", "how elements combine", [
  ["Sum", "sum"], ["Max", "max"], ["LogSumExp", "logsumexp"]]>;

def Eve_Distribution : Eve_Enum<"Distribution", "what random numbers are drawn from", [
  ["Uniform", "uniform"], ["Normal", "normal"]]>;

#endif // EVE_BASE_TD
