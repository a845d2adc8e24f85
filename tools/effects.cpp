// Prints what LLVM's instruction tables know of each instruction, for tools/effects.py.
// Usage: effects PROCESSOR FEATURES, with one instruction in hex on each line of the input.
// Each line of the output has, between tabs: writes, reads, reads that are tied to a write, and flags.
#include <iostream>
#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

using namespace llvm;

// The target's own flags are in no installed header.
constexpr uint64_t TRANSCENDENTAL = 1 << 16;

int main(int, char **argv) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUDisassembler();
  Triple triple("amdgcn");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  auto *registers = target->createMCRegInfo(triple);
  auto *syntax = target->createMCAsmInfo(*registers, triple, MCTargetOptions());
  auto *subtarget = target->createMCSubtargetInfo(triple, argv[1], argv[2]);
  auto *table = target->createMCInstrInfo();
  MCContext context(triple, syntax, registers, subtarget);
  auto *disassembler = target->createMCDisassembler(*subtarget, context);

  for (std::string line; std::getline(std::cin, line);) {
    std::string code = fromHex(line), writes, reads, tied, flags;
    MCInst instruction;
    uint64_t size;
    if (disassembler->getInstruction(instruction, size, arrayRefFromStringRef(code), 0, nulls()) == MCDisassembler::Fail)
      return 1;
    const MCInstrDesc &facts = table->get(instruction.getOpcode());
    auto add = [&](std::string &column, MCRegister number) { column += std::string(registers->getName(number)) + " "; };
    for (unsigned i = 0; i < instruction.getNumOperands(); i++)
      if (const MCOperand &operand = instruction.getOperand(i); operand.isReg() && operand.getReg())
        add(i < facts.getNumDefs() ? writes : facts.getOperandConstraint(i, MCOI::TIED_TO) >= 0 ? tied : reads,
            operand.getReg());
    for (MCPhysReg number : facts.implicit_defs()) add(writes, number);
    for (MCPhysReg number : facts.implicit_uses()) add(reads, number);
    if (facts.isBranch()) flags += "branch ";
    if (facts.isCall()) flags += "call ";
    if (facts.isBarrier()) flags += "no-fall-through ";
    if (facts.TSFlags & TRANSCENDENTAL) flags += "transcendental ";
    outs() << writes << "\t" << reads << "\t" << tied << "\t" << flags << "\n";
  }
}
