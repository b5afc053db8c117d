// SPDX-License-Identifier: BSD-3-Clause
// The trellis_level attribute, and the errors that one file is enough to show.
// One file, because each that includes Clang's headers takes long to compile.
#include "plugin.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Mangle.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Sema/Sema.h>

using namespace clang;

namespace trellis
{
namespace
{

std::vector<const NamedDecl *> tagged;
bool any_variable; // is tagged; until then no body needs a look

void error(const Decl *near, SourceLocation where, const std::string &message)
{
	DiagnosticsEngine &engine = near->getASTContext().getDiagnostics();

	engine.Report(where, engine.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << message;
}

std::string quoted(const NamedDecl *decl)
{
	return "'" + decl->getQualifiedNameAsString() + "'";
}

void annotate(Decl *decl, const std::string &note)
{
	decl->addAttr(AnnotateAttr::Create(decl->getASTContext(), note, nullptr, 0,
					   decl->getSourceRange()));
}

// A bit for each tag that the declaration has or has inherited.
unsigned tags_of(const Decl *decl)
{
	unsigned tags = 0;

	for (const AnnotateAttr *attribute : decl->specific_attrs<AnnotateAttr>()) {
		StringRef note = attribute->getAnnotation();
		int level;

		if (note.consume_front(level_note) && !note.getAsInteger(10, level) && level >= 0 &&
		    level < level_count())
			tags |= 1U << level;
	}
	return tags;
}

int level_of(const Decl *decl)
{
	unsigned tags = tags_of(decl);

	return tags ? __builtin_ctz(tags) : untagged;
}

const char *why_untaggable(const Decl *decl)
{
	if (const auto *variable = dyn_cast<VarDecl>(decl)) {
		if (!variable->hasGlobalStorage())
			return "a local variable has the level of the stack that it is on";
		if (variable->getTLSKind() != VarDecl::TLS_None)
			return "thread-local variables are at level 0";
		return nullptr;
	}
	const auto *function = dyn_cast<FunctionDecl>(decl);

	if (!function)
		return "it is for functions and global variables";
	if (isa<CXXConstructorDecl, CXXDestructorDecl>(function))
		return "tag a function that the constructor or destructor calls";
	if (function->isVariadic())
		return "variable arguments cannot change stacks; tag a function that takes a "
		       "va_list";
	return nullptr;
}

// The parser hands over a lone identifier unresolved.
Expr *argument(Sema &sema, const ParsedAttr &attribute)
{
	if (attribute.isArgExpr(0))
		return attribute.getArgAsExpr(0);

	const IdentifierLoc *name = attribute.getArgAsIdent(0);
	auto *value = dyn_cast_or_null<ValueDecl>(sema.LookupSingleName(
		sema.getCurScope(), name->Ident, name->Loc, Sema::LookupOrdinaryName));

	if (!value)
		return nullptr;
	return sema.BuildDeclRefExpr(value, value->getType().getNonReferenceType(),
				     isa<VarDecl>(value) ? VK_LValue : VK_PRValue, name->Loc);
}

struct LevelAttribute : ParsedAttrInfo {
	LevelAttribute()
	{
		static constexpr Spelling spellings[] = {{ParsedAttr::AS_GNU, "trellis_level"}};

		NumArgs = 1;
		Spellings = spellings;
	}

	AttrHandling handleDeclAttribute(Sema &sema, Decl *decl,
					 const ParsedAttr &attribute) const override
	{
		auto refuse = [&](const std::string &message) {
			error(decl, attribute.getLoc(), message);
			return AttributeNotApplied;
		};
		const Expr *given = argument(sema, attribute);
		Expr::EvalResult result;

		if (const char *why = why_untaggable(decl))
			return refuse(std::string("trellis_level cannot be used here: ") + why);
		if (!given || given->isValueDependent() ||
		    !given->EvaluateAsInt(result, sema.Context))
			return refuse("trellis_level needs an integer constant");

		const llvm::APSInt &level = result.Val.getInt();

		if (level < 0 || level >= level_count())
			return refuse("level " + llvm::toString(level, 10) +
				      " is out of range: the levels are 0 to " +
				      std::to_string(level_count() - 1));
		annotate(decl, level_note + llvm::toString(level, 10));
		tagged.push_back(cast<NamedDecl>(decl));
		any_variable |= isa<VarDecl>(decl);
		return AttributeApplied;
	}
};

// Sees each declaration before code is generated for it.
class Checker : public ASTConsumer
{
	void check_use(NamedDecl *user, const DeclRefExpr *use)
	{
		const auto *variable = dyn_cast<VarDecl>(use->getDecl());
		int needed = variable ? level_of(variable) : untagged;

		if (needed <= 0 || use->isNonOdrUse() == NOUR_Unevaluated)
			return;

		const auto *function = dyn_cast<FunctionDecl>(user);
		int level = function && function->isMain() ? 0 : level_of(user);

		if (level != untagged) {
			if (!dominates(level, needed))
				error(user, use->getLocation(),
				      quoted(user) + " is at " + describe(level) + " but names " +
					      quoted(variable) + ", which is at " +
					      describe(needed));
		} else if (!variable->getType().isConstant(user->getASTContext())) {
			// The IR will show this use.
		} else if (isa<CXXConstructorDecl, CXXDestructorDecl>(user)) {
			error(user, use->getLocation(),
			      "a constructor or destructor cannot name the tagged constant " +
				      quoted(variable) + "; call a function that does");
		} else {
			// Clang may fold the constant, and leave the IR no trace of its name.
			annotate(user, constant_note + std::to_string(needed) + " " +
					       variable->getNameAsString());
		}
	}

	void check_body(NamedDecl *user, Stmt *body)
	{
		for (std::vector<Stmt *> pending{body}; any_variable && !pending.empty();) {
			Stmt *next = pending.back();

			pending.pop_back();
			if (!next)
				continue;
			if (auto *lambda = dyn_cast<LambdaExpr>(next)) {
				check(lambda->getCallOperator());
				continue;
			}
			if (const auto *use = dyn_cast<DeclRefExpr>(next))
				check_use(user, use);
			else if (auto *given = dyn_cast<CXXDefaultArgExpr>(next))
				pending.push_back(given->getExpr());
			else if (auto *member = dyn_cast<CXXDefaultInitExpr>(next))
				pending.push_back(member->getExpr());
			pending.insert(pending.end(), next->child_begin(), next->child_end());
		}
	}

	void check(Decl *decl)
	{
		auto *function = dyn_cast<FunctionDecl>(decl);
		unsigned tags = tags_of(decl);

		if (tags & (tags - 1))
			error(decl, decl->getLocation(), "this is tagged with two levels");
		if (tags > 1 && function && function->isMain())
			error(decl, decl->getLocation(), "main is at level 0");
		if (tags && (decl->hasAttr<SectionAttr>() || decl->hasAttr<NakedAttr>() ||
			     decl->hasAttr<AliasAttr>() || decl->hasAttr<IFuncAttr>()))
			error(decl, decl->getLocation(),
			      "trellis_level cannot be used with section, naked, alias or ifunc");
		if (decl->isTemplated())
			return;
		if (function) {
			if (function->doesThisDeclarationHaveABody())
				check_body(function, function->getBody());
			if (auto *constructor = dyn_cast<CXXConstructorDecl>(function))
				for (const CXXCtorInitializer *member : constructor->inits())
					check_body(function, member->getInit());
		} else if (auto *variable = dyn_cast<VarDecl>(decl)) {
			check_body(variable, variable->getInit());
		} else if (auto *context = dyn_cast<DeclContext>(decl)) {
			for (Decl *member : context->decls())
				check(member);
		}
	}

	bool HandleTopLevelDecl(DeclGroupRef group) override
	{
		if (!tagged.empty())
			for (Decl *decl : group)
				check(decl);
		return true;
	}

	void HandleTranslationUnit(ASTContext &context) override
	{
		if (tagged.empty() || context.getDiagnostics().hasErrorOccurred())
			return;

		ASTNameGenerator names(context);

		for (const NamedDecl *decl : tagged)
			if (!decl->isTemplated() && decl->isExternallyVisible() &&
			    level_of(decl) != untagged)
				declared_levels()[names.getName(decl)] = level_of(decl);
		tagged.clear();
	}
};

struct Action : PluginASTAction {
	std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &, StringRef) override
	{
		// One run of Clang may compile several files.
		tagged.clear();
		any_variable = false;
		declared_levels().clear();
		return std::make_unique<Checker>();
	}

	bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override
	{
		return true;
	}

	ActionType getActionType() override
	{
		return AddBeforeMainAction;
	}
};

ParsedAttrInfoRegistry::Add<LevelAttribute> attribute("trellis_level", "a Trellis level");
FrontendPluginRegistry::Add<Action> action("trellis", "checks the use of Trellis levels");

} // namespace
} // namespace trellis
