// SPDX-License-Identifier: BSD-3-Clause
// Inference never puts a function above a caller, so every call upward is to a tagged function.
// The switch can therefore stand at the callee, where pointers and callbacks meet it too:
//
//     f(arguments)                                     at level 0
//             if (__trellis_reach & 1 << level) return f.trellis(arguments);
//             frame = { arguments };
//             __trellis_call(level, f.trellis.entry, &frame, sizeof(frame));
//             return frame.result;
#include "unit.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace trellis
{
namespace
{

// What the body promises of itself is not true of a system call and a change of stack.
constexpr Attribute::AttrKind promises[] = {
	Attribute::AlwaysInline, Attribute::InlineHint, Attribute::ReadNone,
	Attribute::ReadOnly,	 Attribute::ArgMemOnly, Attribute::WillReturn,
};

CallInst *call_body(IRBuilder<> &builder, Function &body, ArrayRef<Value *> arguments)
{
	CallInst *call = builder.CreateCall(&body, arguments);

	call->setCallingConv(body.getCallingConv());
	call->setAttributes(body.getAttributes().removeFnAttributes(body.getContext()));
	return call;
}

// The arguments, then the result if there is one.
StructType *frame_of(const Function &body)
{
	ArrayRef<Type *> parameters = body.getFunctionType()->params();
	std::vector<Type *> fields(parameters.begin(), parameters.end());

	if (!body.getReturnType()->isVoidTy())
		fields.push_back(body.getReturnType());
	return StructType::get(body.getContext(), fields);
}

Function *make_entry(Function &body, const Twine &name)
{
	LLVMContext &context = body.getContext();
	IRBuilder<> builder(context);
	StructType *layout = frame_of(body);
	Function *entry = Function::Create(
		FunctionType::get(builder.getVoidTy(), {builder.getInt8PtrTy()}, false),
		GlobalValue::InternalLinkage, name, body.getParent());
	std::vector<Value *> arguments;

	entry->addFnAttrs(AttrBuilder(context, body.getAttributes().getFnAttrs()));
	entry->setComdat(body.getComdat());
	builder.SetInsertPoint(BasicBlock::Create(context, "", entry));

	Value *frame = builder.CreateBitCast(entry->getArg(0), layout->getPointerTo());

	for (const Argument &argument : body.args())
		arguments.push_back(builder.CreateLoad(
			argument.getType(),
			builder.CreateStructGEP(layout, frame, argument.getArgNo())));

	Value *result = call_body(builder, body, arguments);

	if (!result->getType()->isVoidTy())
		builder.CreateStore(result,
				    builder.CreateStructGEP(layout, frame, body.arg_size()));
	builder.CreateRetVoid();
	return entry;
}

Value *within_reach(IRBuilder<> &builder, Module &module, int level)
{
	auto *reach = cast<GlobalVariable>(
		module.getOrInsertGlobal("__trellis_reach", builder.getInt32Ty()));

	reach->setThreadLocalMode(GlobalValue::InitialExecTLSModel);
	return builder.CreateIsNotNull(
		builder.CreateAnd(builder.CreateLoad(builder.getInt32Ty(), reach), 1U << level));
}

void fill_gate(Function &gate, Function &body, int level)
{
	LLVMContext &context = gate.getContext();
	Module &module = *gate.getParent();
	IRBuilder<> builder(BasicBlock::Create(context, "", &gate));
	BasicBlock *direct = BasicBlock::Create(context, "direct", &gate);
	BasicBlock *upward = BasicBlock::Create(context, "upward", &gate);
	StructType *layout = frame_of(body);
	Value *frame = builder.CreateAlloca(layout);
	Function *entry = make_entry(body, gate.getName() + entry_suffix);
	const DataLayout &target = module.getDataLayout();
	Value *size =
		ConstantInt::get(target.getIntPtrType(context), target.getTypeAllocSize(layout));
	bool returns = !gate.getReturnType()->isVoidTy();
	std::vector<Value *> arguments;

	for (Argument &argument : gate.args())
		arguments.push_back(&argument);
	builder.CreateCondBr(within_reach(builder, module, level), direct, upward);

	builder.SetInsertPoint(direct);
	Value *result = call_body(builder, body, arguments);
	builder.CreateRet(returns ? result : nullptr);

	builder.SetInsertPoint(upward);
	for (Argument &argument : gate.args())
		builder.CreateStore(&argument,
				    builder.CreateStructGEP(layout, frame, argument.getArgNo()));
	builder.CreateCall(module.getOrInsertFunction("__trellis_call", builder.getVoidTy(),
						      builder.getInt32Ty(), entry->getType(),
						      builder.getInt8PtrTy(), size->getType()),
			   {builder.getInt32(level), entry,
			    builder.CreateBitCast(frame, builder.getInt8PtrTy()), size});
	builder.CreateRet(returns ? builder.CreateLoad(
					    gate.getReturnType(),
					    builder.CreateStructGEP(layout, frame, gate.arg_size()))
				  : nullptr);
}

} // namespace

void add_gate(Function &body, int level)
{
	Function *gate =
		Function::Create(body.getFunctionType(), body.getLinkage(), "", body.getParent());

	for (Attribute::AttrKind promise : promises)
		body.removeFnAttr(promise);
	body.addFnAttr(Attribute::NoInline);
	gate->copyAttributesFrom(&body);
	gate->setComdat(body.getComdat());
	gate->takeName(&body);
	body.setName(gate->getName() + body_suffix);
	body.setVisibility(GlobalValue::DefaultVisibility);
	body.replaceUsesWithIf(gate, [](Use &use) { return !isa<BlockAddress>(use.getUser()); });
	fill_gate(*gate, body, level);
}

} // namespace trellis
