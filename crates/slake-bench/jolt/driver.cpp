// Steps one soft body on one thread of Jolt Physics. The benchmark chooses every number; this only passes them on.
//
// Standard input is text: `FRAMES FPS SUBSTEPS`, and then any number of these lines, in SI units.
//
//     vertex X Y Z INVERSE_MASS
//     edge A B COMPLIANCE
//     hinge A B FACING FACING COMPLIANCE
//     tether PIN VERTEX
//     volume A B C D COMPLIANCE
//     floor FRICTION
//
// Standard output is native 32-bit floats. For each frame: the milliseconds that it took, then X Y Z of each vertex.

// Jolt requires this header before all its others.
#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemSingleThreaded.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/RegisterTypes.h>

#include <chrono>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Mesh = JPH::SoftBodySharedSettings;

template <typename... Values> void read(Values &...values) {
    if (!(std::cin >> ... >> values)) throw std::runtime_error("the input is not as driver.cpp describes it");
}

JPH::Ref<Mesh> read_mesh(std::optional<float> &floor_friction) {
    JPH::Ref<Mesh> mesh = new Mesh;
    for (std::string kind; std::cin >> kind;) {
        if (kind == "vertex") {
            auto &vertex = mesh->mVertices.emplace_back();
            read(vertex.mPosition.x, vertex.mPosition.y, vertex.mPosition.z, vertex.mInvMass);
        } else if (kind == "edge") {
            auto &edge = mesh->mEdgeConstraints.emplace_back();
            read(edge.mVertex[0], edge.mVertex[1], edge.mCompliance);
        } else if (kind == "hinge") {
            auto &hinge = mesh->mDihedralBendConstraints.emplace_back();
            read(hinge.mVertex[0], hinge.mVertex[1], hinge.mVertex[2], hinge.mVertex[3], hinge.mCompliance);
        } else if (kind == "tether") {
            auto &tether = mesh->mLRAConstraints.emplace_back();
            read(tether.mVertex[0], tether.mVertex[1]);
        } else if (kind == "volume") {
            auto &volume = mesh->mVolumeConstraints.emplace_back();
            read(volume.mVertex[0], volume.mVertex[1], volume.mVertex[2], volume.mVertex[3], volume.mCompliance);
        } else if (kind == "floor") {
            read(floor_friction.emplace());
        } else {
            throw std::runtime_error("no line may start with " + kind);
        }
    }
    mesh->CalculateEdgeLengths();
    mesh->CalculateBendConstraintConstants();
    mesh->CalculateLRALengths();
    mesh->CalculateVolumeConstraintVolumes();
    mesh->Optimize();
    return mesh;
}

JPH::SoftBodyCreationSettings undamped_body(const Mesh *mesh, unsigned substeps) {
    JPH::SoftBodyCreationSettings settings;
    settings.mSettings = mesh;
    settings.mNumIterations = substeps;
    settings.mLinearDamping = 0;
    settings.mAllowSleeping = false;
    // The body's origin stays put, which keeps its vertices in world space.
    settings.mUpdatePosition = false;
    return settings;
}

void write_frame(float milliseconds, const JPH::Body &body) {
    std::vector<float> numbers{milliseconds};
    const auto &motion = static_cast<const JPH::SoftBodyMotionProperties &>(*body.GetMotionProperties());
    for (const auto &vertex : motion.GetVertices())
        for (unsigned axis = 0; axis < 3; ++axis) numbers.push_back(vertex.mPosition[axis]);
    std::cout.write(reinterpret_cast<const char *>(numbers.data()), numbers.size() * sizeof(float));
}

void simulate() {
    unsigned frames, substeps;
    float fps;
    read(frames, fps, substeps);

    // There is one body and at most a floor, so one layer and the least room will do.
    const JPH::BroadPhaseLayerInterfaceTable layers(1, 1);
    const JPH::ObjectVsBroadPhaseLayerFilter broad_filter;
    const JPH::ObjectLayerPairFilter pair_filter;
    constexpr unsigned room = 8;
    JPH::PhysicsSystem system;
    system.Init(room, 0, room, room, layers, broad_filter, pair_filter);
    std::optional<float> floor_friction;
    auto settings = undamped_body(read_mesh(floor_friction), substeps);
    if (floor_friction) {
        const JPH::Ref<JPH::Shape> slab = new JPH::BoxShape(JPH::Vec3(20, 1, 20));
        JPH::BodyCreationSettings floor(slab, JPH::RVec3(0, -1, 0), JPH::Quat::sIdentity(), JPH::EMotionType::Static, 0);
        floor.mFriction = settings.mFriction = *floor_friction;
        system.GetBodyInterface().CreateAndAddBody(floor, JPH::EActivation::DontActivate);
    }
    const JPH::Body *body = system.GetBodyInterface().CreateSoftBody(settings);
    system.GetBodyInterface().AddBody(body->GetID(), JPH::EActivation::Activate);

    JPH::TempAllocatorImpl allocator(8 << 20);
    JPH::JobSystemSingleThreaded one_thread(JPH::cMaxPhysicsJobs);
    for (unsigned frame = 0; frame < frames; ++frame) {
        const auto start = std::chrono::steady_clock::now();
        system.Update(1 / fps, 1, &allocator, &one_thread);
        const std::chrono::duration<float, std::milli> taken = std::chrono::steady_clock::now() - start;
        write_frame(taken.count(), *body);
    }
}

} // namespace

int main() try {
    std::ios::sync_with_stdio(false);
    JPH::RegisterDefaultAllocator();
    JPH::Factory::sInstance = new JPH::Factory;
    JPH::RegisterTypes();
    simulate();
    return std::cout.flush() ? 0 : 1;
} catch (const std::exception &error) {
    std::cerr << "jolt driver: " << error.what() << '\n';
    return 1;
}
