<!-- A hopper of 9 kg that moves in a plane. Like a bird, it has a level body, a leg that bends
     backwards, and a sprung foot. -->
<mujoco model="hopper">
  <option timestep="0.004"/>
  <default>
    <geom type="capsule" density="700" contype="1" conaffinity="0" rgba="0.88 0.54 0.12 1"/>
    <joint axis="0 1 0" armature="0.05" damping="0.5"/>
    <motor ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="100 2 1" conaffinity="1" rgba="0.6 0.65 0.7 1"/>
    <body name="torso" pos="0 0 0.66">
      <joint name="forward" type="slide" axis="1 0 0" armature="0" damping="0"/>
      <joint name="height" type="slide" axis="0 0 1" armature="0" damping="0" ref="0.66"/>
      <joint name="pitch" armature="0" damping="0"/>
      <geom fromto="-0.25 0 0 0.25 0 0" size="0.07" rgba="0.16 0.47 0.84 1"/>
      <body name="thigh">
        <joint name="hip" range="-60 60" stiffness="20"/>
        <geom fromto="0 0 0 -0.14 0 -0.3" size="0.04"/>
        <body name="shin" pos="-0.14 0 -0.3">
          <joint name="knee" range="-70 40" stiffness="60"/>
          <geom fromto="0 0 0 0.1 0 -0.32" size="0.03"/>
          <body name="foot" pos="0.1 0 -0.32">
            <joint name="ankle" range="-45 45" stiffness="30"/>
            <geom fromto="-0.1 0 0 0.18 0 0" size="0.03"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="hip" joint="hip" gear="60"/>
    <motor name="knee" joint="knee" gear="60"/>
    <motor name="ankle" joint="ankle" gear="30"/>
  </actuator>
</mujoco>
